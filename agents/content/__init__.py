"""What stages share about a response's body: decoding, sniffing, links and sameness."""
