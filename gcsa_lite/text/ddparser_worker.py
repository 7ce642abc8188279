"""The program that runs in DDParser's environment, on Python 3.8. Its argument is a folder of weights.

It answers each line of JSON, a list of sentences as lists of words, with a line of their heads and relations.
"""

import json
import os
import sys
from queue import Queue
from threading import Thread


def _listen(requests: "Queue[str]") -> None:
    for line in sys.stdin:
        requests.put(line)
    # The parent has gone, however it went. This ends even a parse that is under way.
    os._exit(0)


def main() -> None:
    # PaddlePaddle prints, so the answers get a channel of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    from ddparser import DDParser

    parser = DDParser(model_files_path=sys.argv[1])
    # Only now: on Windows, a thread that waits on stdin blocks the loading of a library in another.
    requests: Queue[str] = Queue()
    Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        trees = parser.parse_seg(json.loads(requests.get()))
        print(json.dumps([[tree["head"], tree["deprel"]] for tree in trees]), file=answers, flush=True)


if __name__ == "__main__":
    main()
