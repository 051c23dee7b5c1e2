from studies.errors import suggestion


def test_a_list_of_names_that_is_cut_short_says_so():
    names = [str(number) for number in range(1, 43)]
    assert suggestion("nurse", names[:30]).endswith("29, 30.")
    assert suggestion("nurse", names).endswith("29, 30 and 12 more.")
