- id: ascendlint
  name: ascendlint
  description: Find faults in Ascend C operators.
  entry: ascendlint check
  language: python
  # An included file may have any ending, and CMake files and the settings matter too.
  files: (?i)^(?!.*\.(md|rst|py|ipynb|sh|ya?ml|png|jpe?g|svg|pdf|h\.in)$)
  # Each call starts its own workers, and leaves its results in the cache for the next.
  require_serial: true
