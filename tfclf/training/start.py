"""What training starts from besides rows and settings. Needs no TensorFlow."""

import dataclasses
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfclf.layers import TextClassifier
    from tfclf.pipelines.pretrained import Embeddings


@dataclasses.dataclass(frozen=True)
class Start:
    """`--embeddings` and `--init_from`, opened; and the folder for what does not fit in memory."""

    embeddings: Embeddings | None = None
    earlier: TextClassifier | None = None
    cache_dir: str = ""

    def for_settings(self, given: dict[str, Any]) -> Start:
        """Without the vectors, for a model of `tune`'s that does not use them."""
        return self if given.get("embeddings") else dataclasses.replace(self, embeddings=None)
