"""What an operator does with shops and their parsers: learn, try, edit, publish and repair them."""
