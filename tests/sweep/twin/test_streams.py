"""A file as a source of events."""

from pathlib import Path

from helpers import write

from floorsweep.sweep.twin.streams import FileSource


def test_a_file_is_read_in_whole_lines_and_again_after_it_is_rotated():
    path = Path(write("log.jsonl", "one\ntw"))
    source = FileSource(path, {})
    assert source.poll() == [b"one\n"]
    write("log.jsonl", "one\ntwo\n")
    source = FileSource(path, source.position)
    assert source.poll() == [b"two\n"]
    write("log.jsonl", "three\nfour\n")
    assert source.poll() == [b"three\n", b"four\n"]
