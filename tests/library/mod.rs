mod buffers;
mod ptx;
