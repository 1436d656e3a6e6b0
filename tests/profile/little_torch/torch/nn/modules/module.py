class Module:
    def _call_impl(self, batch):
        return self.forward(batch)

    __call__ = _call_impl
