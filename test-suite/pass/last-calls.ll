; A path is counted before a call that ends it.
; RUN: %opt -passes=cobra-early %s | FileCheck %s

declare void @exit(i32) noreturn
declare i32 @next(i32)

; CHECK-LABEL: define void @never_returns
; CHECK: call void @cobra.count
; CHECK-NEXT: call void @exit
; CHECK-NEXT: unreachable
define void @never_returns() {
  call void @exit(i32 0)
  unreachable
}

; CHECK-LABEL: define i32 @must_be_a_jump
; CHECK: call void @cobra.count
; CHECK-NEXT: musttail call
; CHECK-NEXT: ret
define i32 @must_be_a_jump(i32 %value) noinline optnone {
  %result = musttail call i32 @next(i32 %value)
  ret i32 %result
}

; CHECK-LABEL: define i32 @shares_its_return
; CHECK: call void @cobra.count
; CHECK-NEXT: %result = call i32 @next
; CHECK-NEXT: br label %end
; CHECK: end:
; CHECK-NEXT: phi
; CHECK-NEXT: ret i32
define i32 @shares_its_return(i1 %goes_on) {
entry:
  br i1 %goes_on, label %on, label %end
on:
  %result = call i32 @next(i32 1)
  br label %end
end:
  %merged = phi i32 [ 0, %entry ], [ %result, %on ]
  ret i32 %merged
}
