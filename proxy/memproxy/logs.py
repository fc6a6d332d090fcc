"""The proxy's log: one line a record, whatever text it holds."""

import logging

from memstore.entries import visible


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return visible(super().formatMessage(record).replace("\n", "\\n"))


def _is_news(record: logging.LogRecord) -> bool:
    # Leaving a response unfinished is how the relay shows a client that the model broke off. It logs why itself.
    return not str(record.msg).startswith("ASGI callable returned without")


def start_logging(*, quiet: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    handler.addFilter(_is_news)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("memproxy", "memstore"):
        logging.getLogger(package).setLevel(logging.INFO if quiet else logging.DEBUG)
