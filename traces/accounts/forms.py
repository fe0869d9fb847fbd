"""What people may enter, in the browser and on the command line alike."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from traces.models import Project
from traces.models.access import Member, Token
from traces.tree.identity import project_tag


class ProjectForm(forms.Form):
    name = forms.SlugField(
        max_length=64, error_messages={"invalid": "A project's name has only letters, digits, hyphens and underscores."}
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Project.objects.filter(name__iexact=name).exists() or Project.objects.filter(tag=project_tag(name)).exists():
            raise forms.ValidationError("That name is taken.")
        return name


class MemberForm(forms.Form):
    user = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
        label="User name",
        error_messages={"invalid_choice": "There is no such user. An administrator makes accounts."},
    )
    role = forms.ChoiceField(choices=Member.Role.choices)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="Token name", widget=forms.TextInput(attrs={"autocomplete": "off"}))
    scope = forms.ChoiceField(choices=Token.Scope.choices)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not name.isprintable():
            raise forms.ValidationError("A token's name is one line of printable text.")
        return name


class PageTokenForm(TokenForm):
    newest = forms.IntegerField(required=False, widget=forms.HiddenInput)
    """The id of the project's newest token when the page was drawn."""


def reasons(form: Any) -> str:
    return " ".join(reason for field in form.errors.values() for reason in field)
