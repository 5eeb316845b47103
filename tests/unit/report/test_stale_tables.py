from crossbayes.config.figures import FigureOptions
from crossbayes.report.chapter import write_chapter
from crossbayes.report.publish import publish_report
from crossbayes.results.layout import Layout
from crossbayes.results.provenance.receipts import OutputWriter, Receipt


def test_stale_table_is_removed_and_user_table_is_kept(tmp_path):
    layout = Layout("study", tmp_path)
    for names in (["effects", "predictions"], ["effects"]):
        with write_chapter(layout.get_chapter_directory("model"), FigureOptions()) as chapter:
            for name in names:
                (chapter.directory / f"{name}.csv").write_text("a\n1\n")
        writer = OutputWriter(layout, "report")
        publish_report(writer, "", ["model"])
        writer.finish_job(Receipt(key="settings"))
        layout.get_table_path("user_table").touch()
    remaining = {path.stem for path in layout.get_table_path("any").parent.iterdir()}
    assert remaining == {"effects", "user_table"}
