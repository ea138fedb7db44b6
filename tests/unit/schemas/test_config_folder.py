from tidecrawl.infra.processes.hooks import find
from tidecrawl.schemas.config import load_settings


def test_modules_are_found_beside_the_config_file(tmp_path, monkeypatch):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/crawl.toml").write_text('[extract]\nanalyses = ["mine:measure"]')
    (tmp_path / "conf/mine.py").write_text("def measure(page): ...")
    monkeypatch.chdir(tmp_path)
    file = tmp_path.joinpath("conf/crawl.toml").relative_to(tmp_path)
    for name in ("mine:measure", "mine.py:measure"):
        assert find("", name, load_settings(file).extract.folder).file == str(tmp_path / "conf/mine.py")
    assert load_settings(file, assignments=["extract.folder=elsewhere"]).extract.folder == "elsewhere"
