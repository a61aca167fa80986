"""Who is who: a role for each speaker, from the user, the file, the label or the talk, in that order."""

from dyadscope.roles.assign import assign_roles

__all__ = ["assign_roles"]
