"""The browser table. Only `server` and the modules behind it need the `play` extra."""
