import pickle

from masktrail.metrics.spool import Spool


def test_a_spool_reads_like_a_list_also_once_it_is_on_disk(monkeypatch):
    monkeypatch.setattr("masktrail.metrics.spool.MOST_BYTES_IN_MEMORY", 100)
    items = [{index: "x" * index} for index in range(30)]
    spool = Spool(items[:-1])
    assert spool[3] == items[3]
    spool.append(items[-1])
    assert (list(spool), spool[-2], spool[5:9:2]) == (items, items[-2], items[5:9:2])
    assert pickle.loads(pickle.dumps(spool)) == items
