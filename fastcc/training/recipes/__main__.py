"""`python -m fastcc.training.recipes NAME DATA_FOLDER`."""

from .building import main

main()
