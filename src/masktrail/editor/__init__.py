"""The browser editor: a server on this machine, and the page that it serves."""
