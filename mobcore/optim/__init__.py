"""Black-box optimisers that know nothing of radio."""
