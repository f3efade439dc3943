/** The map's points, in WebGL. */

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Point } from "../answers";
import type { Camera } from "../parts/zoom";

const VERTICES = `
  attribute vec2 place; attribute vec3 colour; uniform vec4 seen; uniform float size; varying vec3 tint;
  void main() {
    gl_Position = vec4(((place - seen.xy) / seen.zw * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    gl_PointSize = size;
    tint = colour;
  }`;
const FRAGMENTS = `
  precision mediump float; varying vec3 tint;
  void main() {
    gl_FragColor = vec4(tint, 1.0) * 0.85 * (1.0 - smoothstep(0.38, 0.5, length(gl_PointCoord - 0.5)));
  }`;

interface Painter {
  load: (places: Point[], colours: Uint8Array) => void;
  draw: (camera: Camera, count: number, size: number) => void;
}

function painter(canvas: HTMLCanvasElement): Painter | undefined {
  const gl = canvas.getContext("webgl", { antialias: false, preserveDrawingBuffer: true });
  if (!gl) return undefined;
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, VERTICES],
    [gl.FRAGMENT_SHADER, FRAGMENTS],
  ] as const) {
    const shader = gl.createShader(kind)!;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  const attribute = (
    name: string,
    length: number,
    type: number,
  ): ((data: ArrayBufferView) => void) => {
    const [buffer, at] = [gl.createBuffer(), gl.getAttribLocation(program, name)];
    return (data) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(at);
      gl.vertexAttribPointer(at, length, type, true, 0, 0);
    };
  };
  const [setPlaces, setColours] = [
    attribute("place", 2, gl.FLOAT),
    attribute("colour", 3, gl.UNSIGNED_BYTE),
  ];
  return {
    load(places, colours) {
      setPlaces(new Float32Array(places.flat()));
      setColours(colours);
    },
    draw({ seen }, count, size) {
      gl.viewport(0, 0, canvas.width, canvas.height);
      gl.uniform4fv(gl.getUniformLocation(program, "seen"), seen);
      gl.uniform1f(gl.getUniformLocation(program, "size"), size * devicePixelRatio);
      gl.clear(gl.COLOR_BUFFER_BIT);
      if (count > 0) gl.drawArrays(gl.POINTS, 0, count);
    },
  };
}

export function Points({
  places,
  colours,
  camera,
}: {
  places: Point[];
  colours: Uint8Array;
  camera: Camera;
}): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [paint, setPaint] = useState<Painter | null>();
  const start = (): void => setPaint(painter(canvas.current!) ?? null);
  useLayoutEffect(() => {
    canvas.current?.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.current?.addEventListener("webglcontextrestored", start);
    start();
  }, []);
  useLayoutEffect(() => paint?.load(places, colours), [paint, places, colours]);
  useLayoutEffect(() => {
    const size = Math.min(
      10,
      Math.max(2, 260 / Math.sqrt(places.length)) * Math.sqrt(camera.depth),
    );
    paint?.draw(camera, places.length, size);
  }, [paint, places, colours, ...camera.seen]);
  const [width, height] = camera.size.map((side) => Math.round(side * devicePixelRatio));
  return (
    <>
      <canvas ref={canvas} {...{ width, height }} />
      {paint === null && (
        <p class="remark">This browser has WebGL turned off, so the points cannot be drawn.</p>
      )}
    </>
  );
}
