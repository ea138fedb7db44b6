"""From the bytes of files, as people save them, to lines and rows."""
