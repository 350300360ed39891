# One extension; each .pxi that it includes has its stubs beside it.
from .density import *  # noqa: F403
from .evaluation import *  # noqa: F403
from .graph import *  # noqa: F403
from .hierarchy import *  # noqa: F403
from .kmeans_model import *  # noqa: F403
from .kmeans_sample import *  # noqa: F403
from .medoids import *  # noqa: F403
from .mixtures import *  # noqa: F403
from .neighbors import *  # noqa: F403
from .prototypes import *  # noqa: F403
from .reachability import *  # noqa: F403
from .rows import *  # noqa: F403
from .spaces import *  # noqa: F403
from .splits import *  # noqa: F403
from .stopping import *  # noqa: F403
from .tables import *  # noqa: F403
from .thread_pool import *  # noqa: F403
