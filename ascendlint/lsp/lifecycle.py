"""Refuses the messages that come at the wrong moment of a session."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.protocol import LanguageServerProtocol


class Protocol(LanguageServerProtocol):
    """pygls alone serves a request before `initialize`, and never answers one after `shutdown`."""

    was_initialized = False
    was_shut_down = False

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method and (refusal := self._refusal(method)):
            if hasattr(message, "id"):  # a notification is only dropped
                self._send_response(message.id, error=refusal.to_response_error())
            return
        self.was_initialized |= method == types.INITIALIZE
        self.was_shut_down |= method == types.SHUTDOWN
        super().handle_message(message)

    def _refusal(self, method: str) -> JsonRpcException | None:
        if method == types.EXIT:
            return None
        if self.was_shut_down:
            return JsonRpcInvalidRequest("the server is shut down")
        if self.was_initialized and method == types.INITIALIZE:
            return JsonRpcInvalidRequest("the server is already initialized")
        if not self.was_initialized and method != types.INITIALIZE:
            return JsonRpcServerNotInitialized("`initialize` must come first")
        return None
