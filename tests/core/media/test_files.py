"""Finding and naming photos."""

import pytest

from cuspid.errors import InputError
from cuspid.media.files import MAX_PHOTOS, find_labels, find_photos, find_sequence


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_a_folder_gives_its_photos_and_not_its_litter(tmp_path):
    touch(tmp_path, "a.JPEG", "a.CR3", "a.xmp", "a.MOV", "._a.JPEG", ".DS_Store", "Thumbs.db", "歯 é.heic", "raw.dng")
    found = find_photos([tmp_path, tmp_path / "a.JPEG"])
    assert [path.name for path in found.values()] == ["a.JPEG", "raw.dng", "歯 é.heic"]


def test_a_shells_wildcard_gives_the_same_photos_as_their_folder(tmp_path):
    files = touch(tmp_path, "a.jpg", "a.AAE", "a.CR3", "a.jpg.json", "a.MOV", "._a.jpg", "Thumbs.db", "b.xmp", "c.png")
    assert find_photos(files) == find_photos([tmp_path]) == {"a": files[0], "c": files[-1]}


def test_labels_are_found_however_their_names_are_spelled(tmp_path):
    [file] = touch(tmp_path, "Cafe\u0301.PNG")
    assert find_labels(tmp_path, ["caf\u00e9", "other"]) == {"caf\u00e9": file}


def test_colliding_stems_get_the_same_names_in_any_order(tmp_path):
    files = touch(tmp_path, "one/a.jpg", "one/a.png", "two/A.jpg", "two/a-2.jpg")
    named = find_photos(files)
    assert list(named.items()) == list(find_photos(files[::-1]).items())
    assert len({name.lower() for name in named}) == 4
    assert named["a-2"] == files[3]


def test_absent_empty_and_overfull_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="typo"):
        find_photos([tmp_path / "typo"])
    with pytest.raises(InputError, match="no photos"):
        find_photos([tmp_path])
    touch(tmp_path, *(f"{n}.jpg" for n in range(MAX_PHOTOS + 1)))
    with pytest.raises(InputError, match="limit"):
        find_photos([tmp_path])


def test_capitals_do_not_part_a_sequence_or_a_photo_from_its_companions(tmp_path):
    frames = touch(tmp_path, "shot/Plate.1.png", "shot/Plate.2.PNG")
    assert find_sequence(frames[0]) == find_sequence(tmp_path / "shot/plate.#.PNG") == dict(enumerate(frames, 1))
    [other] = touch(tmp_path, "shot/plate.3.png")
    assert find_sequence(other) == {3: other}
    assert list(find_photos(touch(tmp_path, "img_1.jpg", "IMG_1.CR3"))) == ["img_1"]
