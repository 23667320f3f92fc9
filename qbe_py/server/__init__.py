"""The server of `qbe serve`. Its page is in `pages/app`."""
