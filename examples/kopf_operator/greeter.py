"""An ordinary kopf operator: each Greeting gets a ConfigMap. Nothing here knows about kube-rewind.

Run it with: kopf run --standalone --all-namespaces greeter.py
"""

import os
from http import HTTPStatus
from typing import Any

import kopf
from kubernetes.client import ApiException, CoreV1Api

SALUTATION = os.environ.get("SALUTATION", "Hello")


@kopf.on.create("example.com", "greetings", id="greeting")
@kopf.on.update("example.com", "greetings", id="greeting")
def greet(spec: kopf.Spec, meta: kopf.Meta, **_: Any) -> dict[str, str]:
    """Writes the ConfigMap. kopf stores the result in the Greeting's status."""
    text = f"{SALUTATION}, {spec['name']}!"
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": text}}
    kopf.adopt(config_map, strict=True)
    CoreV1Api().patch_namespaced_config_map(
        meta["name"],
        meta["namespace"],
        config_map,
        field_manager="greeter",
        force=True,
        _content_type="application/apply-patch+yaml",
    )
    return {"greeted": spec["name"]}


@kopf.on.delete("example.com", "greetings")
def forget(meta: kopf.Meta, **_: Any) -> None:
    """Deletes the ConfigMap, while kopf's finalizer holds the Greeting."""
    try:
        CoreV1Api().delete_namespaced_config_map(meta["name"], meta["namespace"])
    except ApiException as refusal:
        if refusal.status != HTTPStatus.NOT_FOUND:
            raise
