"""How the kernel's Python becomes machine code, and how its rows lie in memory."""
