import pytest
from click.testing import CliRunner

from fastcc.cli.commands import commands


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `fastcc ARGUMENTS` in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
