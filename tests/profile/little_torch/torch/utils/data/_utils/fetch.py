def fetch(dataset):
    return dataset[0]
