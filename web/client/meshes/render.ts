/** Draws a mesh or a point cloud into pixels, with a depth buffer. It needs no GPU. */
import type { Bounds, Mesh, Vector } from "./mesh";

/** An orthographic view, with y up. `x` and `y` move the picture, in radii of the bounds. */
export interface Camera {
  yaw: number;
  pitch: number;
  zoom: number;
  x: number;
  y: number;
}

/** How much of its colour a face has when it is turned away from the light. */
const AMBIENT = 0.35;
const LIGHT: Vector = [-0.3, -0.45, 0.84];

/** The pixels that a radius of the bounds takes. */
export function scaleOf(
  { width, height }: { width: number; height: number },
  zoom: number,
): number {
  return 0.48 * Math.min(width, height) * zoom;
}

/** Each vertex as x and y in pixels, and z towards the viewer on the same scale. */
function project({ vertices }: Mesh, bounds: Bounds, camera: Camera, image: ImageData) {
  const unit = scaleOf(image, camera.zoom);
  const [scale, left, top] = [
    unit / bounds.radius,
    image.width / 2 + camera.x * unit,
    image.height / 2 + camera.y * unit,
  ];
  const [sinYaw, cosYaw] = [Math.sin(camera.yaw), Math.cos(camera.yaw)];
  const [sinPitch, cosPitch] = [Math.sin(camera.pitch), Math.cos(camera.pitch)];
  const [centerX, centerY, centerZ] = bounds.center;
  const projected = new Float32Array(vertices.length);
  for (let at = 0; at < vertices.length; at += 3) {
    const x = ((vertices[at] ?? 0) - centerX) * scale;
    const y = ((vertices[at + 1] ?? 0) - centerY) * scale;
    const z = ((vertices[at + 2] ?? 0) - centerZ) * scale;
    const depth = z * cosYaw - x * sinYaw;
    projected[at] = left + x * cosYaw + z * sinYaw;
    projected[at + 1] = top - y * cosPitch + depth * sinPitch;
    projected[at + 2] = y * sinPitch + depth * cosPitch;
  }
  return projected;
}

class Raster {
  private readonly depths: Float32Array;
  private readonly pixels: Uint32Array;

  constructor(
    private readonly image: ImageData,
    private readonly points: Float32Array,
    private readonly colors: Uint8Array,
    private readonly fallback: Vector,
  ) {
    this.pixels = new Uint32Array(image.data.buffer);
    this.depths = new Float32Array(this.pixels.length).fill(-Infinity);
  }

  private channel(vertex: number, channel: 0 | 1 | 2): number {
    return this.colors.length > 0 ? (this.colors[vertex + channel] ?? 0) : this.fallback[channel];
  }

  /** Each vertex is given as the index of its first number. `light` dims its colour. */
  point(vertex: number, radius: number, light: number): void {
    const {
      points,
      depths,
      pixels,
      image: { width, height },
    } = this;
    const x = points[vertex] ?? 0;
    const y = points[vertex + 1] ?? 0;
    const z = points[vertex + 2] ?? 0;
    const color = pack(
      light,
      this.channel(vertex, 0),
      this.channel(vertex, 1),
      this.channel(vertex, 2),
    );
    for (let row = Math.max(0, Math.ceil(y - radius)); row < height && row <= y + radius; row++) {
      const half = Math.sqrt(radius ** 2 - (row - y) ** 2);
      for (
        let column = Math.max(0, Math.ceil(x - half));
        column < width && column <= x + half;
        column++
      ) {
        const at = row * width + column;
        if (z <= (depths[at] ?? 0)) continue;
        depths[at] = z;
        pixels[at] = color;
      }
    }
  }

  /** Both sides are lit alike, since logged faces turn either way. */
  triangle(a: number, b: number, c: number): void {
    const {
      points,
      depths,
      pixels,
      image: { width, height },
    } = this;
    const x = points[a] ?? 0;
    const y = points[a + 1] ?? 0;
    const z = points[a + 2] ?? 0;
    const bx = (points[b] ?? 0) - x;
    const by = (points[b + 1] ?? 0) - y;
    const bz = (points[b + 2] ?? 0) - z;
    const cx = (points[c] ?? 0) - x;
    const cy = (points[c + 1] ?? 0) - y;
    const cz = (points[c + 2] ?? 0) - z;
    const area = bx * cy - by * cx;
    if (area === 0 || !Number.isFinite(area + bz + cz)) return;
    const nx = by * cz - bz * cy;
    const ny = bz * cx - bx * cz;
    const facing =
      (nx * LIGHT[0] + ny * LIGHT[1] + area * LIGHT[2]) /
      Math.sqrt(nx * nx + ny * ny + area * area);
    const light = Math.min(1, AMBIENT + (1 - AMBIENT) * Math.abs(facing));
    const left = Math.max(0, Math.ceil(x + Math.min(0, bx, cx)));
    const right = Math.min(width - 1, x + Math.max(0, bx, cx));
    const bottom = Math.min(height - 1, y + Math.max(0, by, cy));
    for (let row = Math.max(0, Math.ceil(y + Math.min(0, by, cy))); row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        // The weights of the three corners. A little overlap leaves no gap between neighbours.
        const u = ((column - x) * cy - (row - y) * cx) / area;
        const v = ((row - y) * bx - (column - x) * by) / area;
        const w = 1 - u - v;
        const at = row * width + column;
        if (u < -1e-5 || v < -1e-5 || w < -1e-5 || z + u * bz + v * cz <= (depths[at] ?? 0))
          continue;
        depths[at] = z + u * bz + v * cz;
        pixels[at] = pack(
          light,
          w * this.channel(a, 0) + u * this.channel(b, 0) + v * this.channel(c, 0),
          w * this.channel(a, 1) + u * this.channel(b, 1) + v * this.channel(c, 1),
          w * this.channel(a, 2) + u * this.channel(b, 2) + v * this.channel(c, 2),
        );
      }
    }
  }
}

function pack(light: number, red: number, green: number, blue: number): number {
  return (255 << 24) | ((blue * light) << 16) | ((green * light) << 8) | (red * light);
}

/** `color` is for a mesh that has none. */
export function render(
  image: ImageData,
  mesh: Mesh,
  bounds: Bounds,
  camera: Camera,
  color: Vector,
): void {
  const points = project(mesh, bounds, camera, image);
  const raster = new Raster(image, points, mesh.colors, color);
  const { faces } = mesh;
  for (let at = 0; at < faces.length; at += 3)
    raster.triangle(3 * (faces[at] ?? 0), 3 * (faces[at + 1] ?? 0), 3 * (faces[at + 2] ?? 0));
  if (faces.length > 0) return;
  const unit = scaleOf(image, camera.zoom);
  const radius = Math.max(
    0.75,
    Math.min(unit / Math.sqrt(points.length / 3) / 2, image.height / 90),
  );
  for (let at = 0; at < points.length; at += 3) {
    // Far points are darker, which shows the depth.
    const nearness = (points[at + 2] ?? 0) / unit;
    if (Number.isFinite(nearness)) raster.point(at, radius, Math.min(1, 0.85 + 0.3 * nearness));
  }
}
