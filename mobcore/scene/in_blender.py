"""Runs inside Blender, where mobcore is not installed.

build PLAN.npz OUT.blend     extrude footprints on the ground
export IN.blend OUT.npz      triangulate every visible mesh, by material
"""

import sys
from typing import Any

import bpy  # isort: skip  (bmesh exists only once bpy is loaded)
import bmesh
import numpy as np

MATERIAL = "itu_concrete"


def _add_object(name: str, mesh: Any) -> None:
    mesh.materials.append(bpy.data.materials.get(MATERIAL) or bpy.data.materials.new(MATERIAL))
    bpy.context.scene.collection.objects.link(bpy.data.objects.new(name, mesh))


def _extrude(
    solids: Any, corners: np.ndarray, triangles: np.ndarray, bottom_m: float, top_m: float, raised: bool
) -> None:
    """Add a roof, and pull its outline down into walls that share its vertices."""
    roof = [solids.verts.new((x, y, top_m)) for x, y in corners]
    faces = [solids.faces.new([roof[corner] for corner in triangle]) for triangle in triangles]
    under = {vertex: solids.verts.new((vertex.co.x, vertex.co.y, bottom_m)) for vertex in roof}
    outline = [(loop.vert, loop.link_loop_next.vert) for face in faces for loop in face.loops if loop.edge.is_boundary]
    for start, end in outline:
        solids.faces.new((end, start, under[start], under[end]))
    for face in faces if raised else ():
        solids.faces.new([under[vertex] for vertex in reversed(face.verts[:])])


def build(plan_file: str, blend_file: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    plan = dict(np.load(plan_file))
    solids = bmesh.new()
    corners, triangles = (
        np.split(plan["corners"], plan["corner_ends"]),
        np.split(plan["triangles"], plan["triangle_ends"]),
    )
    for prism in zip(corners[:-1], triangles[:-1], plan["bottom_m"], plan["top_m"], plan["raised"], strict=True):
        _extrude(solids, *prism)
    buildings, ground = bpy.data.meshes.new("buildings"), bpy.data.meshes.new("ground")
    solids.to_mesh(buildings)
    ground.from_pydata(plan["ground_vertices"].tolist(), [], plan["ground_triangles"].tolist())
    _add_object("buildings", buildings)
    _add_object("ground", ground)
    bpy.context.scene["origin_lat_lon"] = plan["origin"].tolist()
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=blend_file, compress=True)


def _values(collection: Any, attribute: str, dtype: type, width: int) -> np.ndarray:
    values: np.ndarray = np.empty(len(collection) * width, dtype)
    collection.foreach_get(attribute, values)
    return values.reshape(-1, width)


def export(blend_file: str, meshes_file: str) -> None:
    bpy.ops.wm.open_mainfile(filepath=blend_file, use_scripts=False)
    arrays: dict[str, Any] = {}
    materials: list[str] = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type != "MESH":
            continue
        mesh, matrix = instance.object.data, np.array(instance.matrix_world)
        mesh.calc_loop_triangles()
        vertices = _values(mesh.vertices, "co", np.float32, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        triangles = _values(mesh.loop_triangles, "vertices", np.int32, 3)
        slots = _values(mesh.loop_triangles, "material_index", np.int32, 1)[:, 0]
        for slot in np.unique(slots):
            material = mesh.materials[slot] if slot < len(mesh.materials) else None
            arrays[f"vertices{len(materials)}"], arrays[f"triangles{len(materials)}"] = (
                vertices,
                triangles[slots == slot],
            )
            materials.append(material.name if material else MATERIAL)
    np.savez(meshes_file, materials=materials, origin=list(bpy.context.scene.get("origin_lat_lon", [])), **arrays)


if __name__ == "__main__":
    action, *files = sys.argv[sys.argv.index("--") + 1 :]
    {"build": build, "export": export}[action](*files)
