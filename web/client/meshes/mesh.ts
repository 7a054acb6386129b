import type { PackedMesh } from "../api/generated";
import { unpack } from "../api/packed";

export type Vector = [x: number, y: number, z: number];

export interface Mesh {
  batch: number;
  vertices: Float32Array;
  /** Empty if none were logged. */
  colors: Uint8Array;
  /** Empty for a point cloud. */
  faces: Uint32Array;
}

/** A sphere that holds what is drawn. */
export interface Bounds {
  center: Vector;
  radius: number;
}

export function unpackMesh({ batch, vertices, colors, faces }: PackedMesh): Mesh {
  return {
    batch,
    vertices: new Float32Array(unpack(vertices)),
    colors: new Uint8Array(unpack(colors)),
    faces: new Uint32Array(unpack(faces)),
  };
}

function eachVertex(meshes: readonly Mesh[], visit: (...vertex: Vector) => void): void {
  for (const { vertices } of meshes) {
    for (let at = 0; at < vertices.length; at += 3) {
      const [x, y, z] = [vertices[at] ?? NaN, vertices[at + 1] ?? NaN, vertices[at + 2] ?? NaN];
      if (Number.isFinite(x + y + z)) visit(x, y, z);
    }
  }
}

/** One sphere for all the meshes, so that their sizes and places can be compared. */
export function boundsOf(meshes: readonly Mesh[]): Bounds {
  let [left, bottom, back] = [Infinity, Infinity, Infinity];
  let [right, top, front] = [-Infinity, -Infinity, -Infinity];
  eachVertex(meshes, (x, y, z) => {
    [left, bottom, back] = [Math.min(left, x), Math.min(bottom, y), Math.min(back, z)];
    [right, top, front] = [Math.max(right, x), Math.max(top, y), Math.max(front, z)];
  });
  const center: Vector = [(left + right) / 2, (bottom + top) / 2, (back + front) / 2];
  let square = 0;
  eachVertex(meshes, (x, y, z) => {
    square = Math.max(square, (x - center[0]) ** 2 + (y - center[1]) ** 2 + (z - center[2]) ** 2);
  });
  return { center, radius: Math.sqrt(square) || 1 };
}
