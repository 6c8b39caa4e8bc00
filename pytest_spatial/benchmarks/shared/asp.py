"""Answer set programming, by clingo."""


def shown_atoms(program: str) -> list[list[int]] | None:
    """The arguments of each atom that the program shows. None if it is unsatisfiable."""
    import clingo

    control = clingo.Control(["--warn=none"])
    control.add("base", [], program)
    control.ground([("base", [])])
    atoms: list[clingo.Symbol] = []
    result = control.solve(on_model=lambda model: atoms.extend(model.symbols(shown=True)))
    return None if result.unsatisfiable else [[n.number for n in a.arguments] for a in atoms]
