; A program that waits for memory asks for huge pages behind the large blocks that it allocates.
; RUN: %opt -passes=cobra-pages,verify %s | FileCheck %s
; RUN: %opt -passes=cobra-pages -cobra-disable=pages %s | FileCheck %s --check-prefix=NONE
; RUN: grep -v '^!cobra.waits' %s | %opt -passes=cobra-pages | FileCheck %s --check-prefix=NONE
; NONE-NOT: syscall

target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare i32 @posix_memalign(ptr, i64, i64)
declare ptr @_Znwm(i64)
declare i32 @personality(...)

; CHECK-LABEL: define ptr @table
; CHECK: mul i64 %count, 8
; CHECK: icmp ule i64 %{{.*}}, 1071644672
; CHECK: icmp ne ptr %block, null
; CHECK: asm sideeffect "syscall", {{.*}}(i64 28, i64 %{{.*}}, i64 %{{.*}}, i64 14)
define ptr @table(i64 %count) !prof !0 {
  %block = call ptr @calloc(i64 %count, i64 8)
  ret ptr %block
}

; CHECK-LABEL: define i32 @aligned
; CHECK: icmp eq i32 %failed, 0
; CHECK: load ptr, ptr %result
; CHECK: syscall
define i32 @aligned(ptr %result, i64 %size) !prof !0 {
  %failed = call i32 @posix_memalign(ptr %result, i64 64, i64 %size)
  ret i32 %failed
}

; CHECK-LABEL: define ptr @throwing
; CHECK: syscall
define ptr @throwing(i64 %size, i1 %wanted) personality ptr @personality !prof !0 {
entry:
  br i1 %wanted, label %allocate, label %done
allocate:
  %block = invoke ptr @_Znwm(i64 %size) to label %done unwind label %failed
failed:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
done:
  %result = phi ptr [ %block, %allocate ], [ null, %entry ]
  ret ptr %result
}

; CHECK-LABEL: define ptr @small
; CHECK-NOT: syscall
define ptr @small() !prof !0 {
  %block = call ptr @malloc(i64 4096)
  ret ptr %block
}

define ptr @reservation() !prof !0 {
  %block = call ptr @malloc(i64 68719476736)
  ret ptr %block
}

define ptr @never_ran(i64 %size) !prof !{!"function_entry_count", i64 0} {
  %block = call ptr @malloc(i64 %size)
  ret ptr %block
}

define ptr @tail(i64 %size) !prof !0 {
  %block = musttail call ptr @malloc(i64 %size)
  ret ptr %block
}

!cobra.waits.for.memory = !{}
!0 = !{!"function_entry_count", i64 100}
