"""Cuspid as a Blender extension. It imports only when enabled, so that other tools can walk this folder."""


def register() -> None:
    from . import teeth_addon

    teeth_addon.register()


def unregister() -> None:
    from . import teeth_addon

    teeth_addon.unregister()
