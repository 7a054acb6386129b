// Each function gives one element of an op's result. A gradient looks at the windows that cover its
// pixel, so no two threads write to the same place. Pairs are (row, column).

struct Cells {
    // The offset of the channel in the image's first pixel.
    first: u32,
    start: vec2<u32>,
    end: vec2<u32>,
}

// The pixels of the window of element `i` of the pooled images.
fn window(i: u32) -> Cells {
    let place = i / p.channels;
    let first = place / (p.out_width * p.out_height) * p.height * p.width * p.channels + i % p.channels;
    let padding = vec2(p.top, p.left);
    let corner = vec2(place / p.out_width % p.out_height * p.stride_y, place % p.out_width * p.stride_x);
    let end = min(corner + vec2(p.window_height, p.window_width) - padding, vec2(p.height, p.width));
    return Cells(first, max(corner, padding) - padding, end);
}

// The windows that cover element `i` of the images.
fn covering(i: u32) -> Cells {
    let place = i / p.channels;
    let first = place / (p.width * p.height) * p.out_height * p.out_width * p.channels + i % p.channels;
    let padded = vec2(place / p.width % p.height + p.top, place % p.width + p.left);
    let sizes = vec2(p.window_height, p.window_width);
    let strides = vec2(p.stride_y, p.stride_x);
    let start = select((padded - sizes) / strides + 1u, vec2(0u), padded < sizes);
    return Cells(first, start, min(padded / strides + 1u, vec2(p.out_height, p.out_width)));
}

fn offset(cells: Cells, width: u32, y: u32, x: u32) -> u32 {
    return cells.first + (y * width + x) * p.channels;
}

fn area(cells: Cells) -> f32 {
    return f32((cells.end.x - cells.start.x) * (cells.end.y - cells.start.y));
}

const NOWHERE = 0xffffffffu;

// The first pixel of a window that has its maximum.
fn holder(i: u32) -> u32 {
    let cells = window(i);
    for (var y = cells.start.x; y < cells.end.x; y++) {
        for (var x = cells.start.y; x < cells.end.y; x++) {
            if image[offset(cells, p.width, y, x)] == pooled[i] && !is_nan(pooled[i]) {
                return offset(cells, p.width, y, x);
            }
        }
    }
    return NOWHERE;
}

fn MaxPool(i: u32) -> f32 {
    let cells = window(i);
    var largest = -infinity();
    for (var y = cells.start.x; y < cells.end.x; y++) {
        for (var x = cells.start.y; x < cells.end.y; x++) {
            largest = Maximum(largest, image[offset(cells, p.width, y, x)]);
        }
    }
    return largest;
}

fn AvgPool(i: u32) -> f32 {
    let cells = window(i);
    var total = 0.0;
    for (var y = cells.start.x; y < cells.end.x; y++) {
        for (var x = cells.start.y; x < cells.end.y; x++) {
            total += image[offset(cells, p.width, y, x)];
        }
    }
    return total / area(cells);
}

fn MaxPoolGrad(i: u32) -> f32 {
    let windows = covering(i);
    var total = 0.0;
    for (var y = windows.start.x; y < windows.end.x; y++) {
        for (var x = windows.start.y; x < windows.end.y; x++) {
            let result = offset(windows, p.out_width, y, x);
            if image[i] == pooled[result] && holder(result) == i {
                total += values[result];
            }
        }
    }
    return total;
}

fn AvgPoolGrad(i: u32) -> f32 {
    let windows = covering(i);
    var total = 0.0;
    for (var y = windows.start.x; y < windows.end.x; y++) {
        for (var x = windows.start.y; x < windows.end.y; x++) {
            let result = offset(windows, p.out_width, y, x);
            total += values[result] / area(window(result));
        }
    }
    return total;
}

fn MaxPoolGradGrad(i: u32) -> f32 {
    let pixel = holder(i);
    if pixel == NOWHERE {
        return 0.0;
    }
    return values[pixel];
}
