from . import batch as batch
from .batch.running import balance_files as balance_files
from .batch.running import estimate_files as estimate_files
from .cards import card_light as card_light
from .clips import clip_lights as clip_lights
from .photo import Photo as Photo
from .reading import read as read
from .writing import write as write
