#include "tests/emulator/small_kernel.hpp"

namespace warpcheck::emulator {
namespace {

// The mbarrier is the tile's last two words.
SmallRun run_bulk(const std::string& copy) {
  return run_lines({"mbarrier.init.shared.b64 [tile+248], 1; fence.proxy.async;", copy,
                    "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"},
                   {.threads = 1, .target = "sm_90"});
}

std::string bulk_load(const std::string& operands) {
  return "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes " + operands + ", [tile+248];";
}

TEST(BulkCopy, NeedsSixteenBytesOfAlignmentInBothAddressesAndItsSize) {
  EXPECT_THAT(run_bulk(bulk_load("[tile+8], [x], 16")), has_fault(FaultKind::Misaligned, 2, "shared 'words'"));
  EXPECT_THAT(run_bulk(bulk_load("[tile], [x+4], 16")), has_fault(FaultKind::Misaligned, 2, "x[1]"));
  EXPECT_THAT(run_bulk(bulk_load("[tile], [x], 24")), has_fault(FaultKind::Misaligned, 2, "24 bytes"));
}

TEST(BulkCopy, MustFitBothItsSourceAndItsTarget) {
  EXPECT_THAT(run_bulk(bulk_load("[tile], [x+240], 32")), has_fault(FaultKind::OutOfBounds, 2, "x[64]"));
  EXPECT_THAT(run_bulk(bulk_load("[tile+16], [x], 256")), has_fault(FaultKind::OutOfBounds, 2, "shared 'words'"));
}

TEST(BulkCopy, MayNotChangeAnInput) {
  EXPECT_THAT(run_bulk("cp.async.bulk.global.shared::cta.bulk_group [x], [tile], 16;"),
              has_fault(FaultKind::InputModified, 2, "x[0]"));
}

TEST(BulkCopy, CarriesWhatNothingWroteToTheOutput) {
  EXPECT_THAT(
      run_bulk(
          "st.shared.u64 [tile], 0; fence.proxy.async; cp.async.bulk.global.shared::cta.bulk_group [y], [tile], 16;"),
      has_fault(FaultKind::UninitializedRead, 2, "reaches y[2]"));
}

TEST(BulkCopy, ThatEveryLaneIssuesAlikeIsOneStoreButThatManySums) {
  const auto run_by_warp = [](const std::string& copy) {
    return run_lines({"st.shared.u32 [tilei], 1; fence.proxy.async; bar.sync 0;", copy + " [y], [tile], 16;",
                      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"},
                     {.target = "sm_90"});
  };
  const SmallRun stored = run_by_warp("cp.async.bulk.global.shared::cta.bulk_group");
  EXPECT_THAT(stored, has_no_fault());
  EXPECT_EQ(stored.y[3], 1);
  const SmallRun added = run_by_warp("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32");
  EXPECT_THAT(added, has_no_fault());
  EXPECT_EQ(added.y[3], 32);
}

TEST(BulkCopy, OfTwoBlocksMayOverlapWhereTheyStoreTheSameValues) {
  // Block 0 stores words 0 to 7, and block 1 words 4 to 11. Each word holds its index, before `change`.
  const auto run_overlapping = [](const std::string& change) {
    return run_lines({"mad.lo.u32 a, bid, 4, tid;", change, "st.shared.u32 [tilei], a; fence.proxy.async; bar.sync 0;",
                      "setp.ne.u32 p, tid, 0; @p ret; mul.wide.u32 d, bid, 16; add.u64 d, d, y;",
                      "cp.async.bulk.global.shared::cta.bulk_group [d], [tile], 32;",
                      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"},
                     {.blocks = 2, .threads = 8, .target = "sm_90"});
  };
  const SmallRun same = run_overlapping("");
  EXPECT_THAT(same, has_no_fault());
  EXPECT_THAT(std::vector(same.y.begin(), same.y.begin() + 13),
              testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0));
  EXPECT_THAT(run_overlapping("setp.eq.u32 p, a, 7; @p add.u32 a, a, bid;"), has_fault(FaultKind::Race, 5, "y[4]"));
}

TEST(BulkCopy, AChangeToWhatTwoBlocksStoredAlikeIsFoundWhenItsBlockRunsFirst) {
  const std::string store = "cp.async.bulk.global.shared::cta.bulk_group [y], [tile], 32;";
  const std::string wait = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
  for (const int changer : {0, 1}) {
    const std::string leave_unless_changer = "setp.ne.u32 p, bid, " + std::to_string(changer) + "; @p ret;";
    // Schedule 0 ascends, and 1 descends.
    const SmallRun run =
        run_lines({"st.shared.u32 [tilei], tid; fence.proxy.async; bar.sync 0; setp.ne.u32 p, tid, 0; @p ret;", store,
                   wait + leave_unless_changer, "st.shared.u32 [tile], 9; fence.proxy.async;", store, wait},
                  {.blocks = 2,
                   .threads = 8,
                   .settings = {.checks = true, .schedule = static_cast<uint64_t>(changer)},
                   .target = "sm_90"});
    EXPECT_THAT(run, has_fault(FaultKind::Race, 5, "y[0]"));
  }
}

TEST(BulkCopy, RefusesBytesThatAreNoTensorMap) {
  EXPECT_THAT(run_bulk("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [y, {0}], [tile];"),
              has_fault(FaultKind::Trap, 2, "never made"));
}

TEST(ParameterAddress, SurvivesBeingKeptIn32Bits) {
  const SmallRun run = run_lines(
      {"mov.b32 a, output; cvt.u64.u32 d, a; cvta.param.u64 d, d;", "ld.u64 d, [d]; st.u32 [d], 7;"}, {.threads = 1});
  EXPECT_THAT(run, has_no_fault());
  EXPECT_EQ(run.y[0], 7);
}

TEST(Float8Pair, IsDefinedIfOneOfItsSourcesIs) {
  const std::string store = "cvt.u32.u16 c, h; and.b32 c, c, 255; st.u32 [yi], c;";
  const std::string convert = ".reg .b16 h; cvt.rn.satfinite.e4m3x2.f32 h, a, b;";
  const SmallRun run = run_lines({"mov.f32 b, 2.0;", convert, store}, {.target = "sm_89"});
  EXPECT_THAT(run, has_no_fault());
  EXPECT_EQ(run.y[0], 0x40);
  EXPECT_THAT(run_lines({"", convert, store}, {.target = "sm_89"}),
              has_fault(FaultKind::UninitializedRead, 2, "never set"));
}

TEST(HalfFma, WithOobGivesZeroOnlyForTheFill) {
  const SmallRun run =
      run_lines({"mov.b32 a, 0x40007ff7; fma.rn.oob.f16x2 b, a, a, a; st.u32 [yi], b;"}, {.target = "sm_90"});
  EXPECT_EQ(run.y[0], 0x46000000);
}

TEST(Targets, AnInstructionOfALaterOneSaysWhichToChoose) {
  EXPECT_THAT(run_lines({"wgmma.fence.sync.aligned;"}, {.target = "sm_90"}),
              has_fault(FaultKind::Unsupported, 1, "--arch sm_90a"));
}

TEST(Targets, BlackwellsInstructionsAreUnsupportedByName) {
  for (const std::string statement : {
           "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], 32;",
           "tcgen05.mma.cta_group::1.kind::f16 [a], d, d, b, p;",
           "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [tile], [tile+16];",
           "st.bulk.weak.shared::cta [tile], 16, 0;",
           "redux.sync.max.f32 a, tid, -1;",
           "add.rn.f32x2 d, x, y;",
           "max.f32 a, tid, tid, bid;",
           "add.f32.f16 a, tid, tid;",
           "cvt.rn.satfinite.e2m1x2.f32 a, tid, tid;",
           "cvt.rs.f16x2.f32 a, tid, tid, tid;",
           "ld.global.v8.b32 {a, b, c, a, b, c, a, b}, [x];",
           "stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [tile], {tid};",
           ("mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32 {a, a, a, a}, {b, b, b, b}, {c, c}, {a, "
            "a, a, a};"),
           ("cp.async.bulk.tensor.2d.tile::gather4.shared::cta.global.mbarrier::complete_tx::bytes [tile], [x, {0, 0, "
            "0, 0, 0}], [tile];"),
           ("cp.async.bulk.tensor.1d.cta_group::2.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [x, "
            "{0}], "
            "[tile];"),
       }) {
    const std::string name = statement.substr(0, statement.find(' '));
    EXPECT_THAT(run_lines({statement}, {.target = "sm_100a"}), has_fault(FaultKind::Unsupported, 1, name)) << name;
  }
}

}  // namespace
}  // namespace warpcheck::emulator
