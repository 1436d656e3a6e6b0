from torch.utils.data._utils.fetch import fetch


def _worker_loop(dataset, batches):
    while True:
        batches.put(fetch(dataset))
