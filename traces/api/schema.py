"""Lets drf-spectacular describe msgspec structs."""

from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ComponentIdentity, ResolvedComponent


class StructSchema(OpenApiSerializerExtension):
    target_class = "msgspec.Struct"
    match_subclasses = True

    def get_name(self, auto_schema: Any, direction: Any) -> str:
        return str(self.target.__name__)

    def get_identity(self, auto_schema: Any, direction: Any) -> Any:
        return ComponentIdentity(self.target.__name__)

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        _, schemas = msgspec.json.schema_components([self.target], ref_template="#/components/schemas/{name}")
        terse = {each.__name__ for each in msgspec.Struct.__subclasses__() if each.__struct_config__.omit_defaults}
        for name in schemas.keys() - terse:
            # Any other struct is written with all of its fields, whether or not they have defaults.
            schemas[name]["required"] = list(schemas[name].get("properties", ()))
        own: dict[str, Any] = schemas.pop(self.target.__name__)
        for name, schema in schemas.items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, ComponentIdentity(name))
            auto_schema.registry.register_on_missing(component)
        return own
