import time


class Tensor:
    def backward(self, seconds):
        time.sleep(seconds)
