"""Short interactive lessons. Each is one module of `content`."""
