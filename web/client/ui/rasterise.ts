/** Browsers refuse a larger canvas, so a larger picture is scaled down. */
const MAX_SIDE = 16_000;
const MAX_PIXELS = 64e6;

/** The scale at which a picture of this size is converted. */
export function fittingScale(width: number, height: number, wantedScale: number): number {
  const byArea = Math.sqrt(MAX_PIXELS / width / height);
  return Math.min(wantedScale, MAX_SIDE / Math.max(width, height), byArea);
}

/**
 * Converts an SVG to a PNG. The browser does this because it has fonts, and a cluster's server may
 * have none.
 */
export async function rasterise(svg: Blob, wantedScale: number): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const { width, height } = image;
  const scale = fittingScale(width, height, wantedScale);
  const canvas = new OffscreenCanvas(Math.max(1, width * scale), Math.max(1, height * scale));
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
