import time


def save(seconds):
    time.sleep(seconds)
