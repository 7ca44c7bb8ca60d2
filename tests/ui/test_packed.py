from memtui.ui.widgets.commits import PackedList


def test_it_reads_like_the_list_that_was_appended():
    plain, packed = [(number, str(number)) for number in range(1001)], PackedList()
    for item in plain:
        packed.append(item)
    assert list(packed) == plain
    assert (len(packed), packed[-1], packed[245:505]) == (1001, plain[-1], plain[245:505])
