from django.template import Library

from studies.runner.budget import in_dollars

register = Library()
register.filter(in_dollars)
