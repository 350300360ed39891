"""Methods that cluster a graph: the rows' neighbours, or the user's own."""
