"""Numba kernels. They take arrays and numbers, trust their callers, and import nothing from the API."""

# Numba's cache records the module's name, so one import under another name poisons it.
if __name__ != "fastcc.kernels":
    raise ImportError(f"import these kernels as fastcc.kernels, not as {__name__}")
