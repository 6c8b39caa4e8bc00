import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    # Here and not in the plugin, where it would crash every project that has its own --model.
    parser.addoption(
        "--model",
        action="append",
        dest="spatial_model",
        metavar="NAME",
        help="short for --spatial-model",
    )
