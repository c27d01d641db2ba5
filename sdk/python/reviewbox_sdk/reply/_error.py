"""Why a reply has no answer."""

MISSING = "the reply has no JSON array of the form asked for"
CUT_OFF = "the reply was cut off before its end"
MALFORMED = "the reply's JSON is malformed"
SEVERAL = "the reply has more than one answer, where one list should hold everything"
UNCLEAR = "the reply says more than its list holds, so the list may not be the whole answer"


class Error(ValueError):
    """The reply can't be used. Its text says why."""

    @staticmethod
    def key_twice(key: str) -> "Error":
        return Error(f"an object in the reply has the key `{key}` twice")

    @staticmethod
    def no_text(number: int) -> "Error":
        return Error(f"element {number} of the reply has no text in `body`")


class Refused(Error):
    """The model or a content filter refused. To ask again is of no use."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the model refused: {reason}")
