/** In graph coordinates, unless a variable's name says that it is on the screen. */
export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}
