// Driver API from Rust through raw FFI: cuModuleLoad of a PTX file that calls vprintf, then a launch.
// run: $RUN $EXE $PARTS/report.ptx
use std::ffi::CString;
use std::os::raw::{c_char, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

#[link(name = "cuda")]
extern "C" {
    fn cuInit(flags: u32) -> i32;
    fn cuDeviceGet(device: *mut i32, ordinal: i32) -> i32;
    fn cuCtxCreate_v2(context: *mut Handle, flags: u32, device: i32) -> i32;
    fn cuModuleLoad(module: *mut Handle, path: *const c_char) -> i32;
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) -> i32;
    fn cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, arguments: *mut Handle, extra: *mut Handle,
    ) -> i32;
    fn cuCtxSynchronize() -> i32;
    fn cuCtxDestroy_v2(context: Handle) -> i32;
    fn fflush(file: Handle) -> i32;
}

fn main() {
    let path = CString::new(std::env::args().nth(1).unwrap()).unwrap();
    let name = CString::new("report").unwrap();
    let (mut device, mut context, mut module, mut report) = (0, null_mut(), null_mut(), null_mut());
    let mut step = 0.5f32;
    let mut arguments = [&mut step as *mut f32 as Handle];
    unsafe {
        println!("cuInit -> {}", cuInit(0));
        println!("cuDeviceGet -> {}", cuDeviceGet(&mut device, 0));
        println!("cuCtxCreate_v2 -> {}", cuCtxCreate_v2(&mut context, 0, device));
        println!("cuModuleLoad -> {}", cuModuleLoad(&mut module, path.as_ptr()));
        println!("cuModuleGetFunction -> {}", cuModuleGetFunction(&mut report, module, name.as_ptr()));
        let launched = cuLaunchKernel(report, 1, 1, 1, 3, 1, 1, 0, null_mut(), arguments.as_mut_ptr(), null_mut());
        println!("cuLaunchKernel -> {launched}");
        let waited = cuCtxSynchronize();
        fflush(null_mut()); // Device printf goes through C's stdout, which is not Rust's.
        println!("cuCtxSynchronize -> {waited}");
        println!("cuCtxDestroy_v2 -> {}", cuCtxDestroy_v2(context));
    }
}
