"""Draw docs/output.svg, the README's picture, from a real run on one of the examples."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

CHECKOUT = Path(__file__).resolve().parents[1]
ARGUMENTS = ["check", "op_kernel"]


def main() -> None:
    output = subprocess.run(
        [sys.executable, "-m", "ascendlint", *ARGUMENTS, "--exit-zero", "--no-cache"],
        cwd=CHECKOUT / "examples" / "scaled_matmul",
        env={**os.environ, "FORCE_COLOR": "1", "NO_COLOR": ""},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    console = Console(record=True, width=120, file=io.StringIO())
    console.print(Text.from_ansi(output.rstrip()))
    picture = console.export_svg(title=" ".join(["ascendlint", *ARGUMENTS]), unique_id="output")
    # The picture must not load a font from the network.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    (CHECKOUT / "docs" / "output.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
