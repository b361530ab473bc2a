// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {SettlementVault} from "../SettlementVault.sol";
import {FUNDS, OPERATOR, OWNER, PARTNER, VaultFixture, one, payment} from "./VaultFixture.sol";
import {vm} from "./Vm.sol";

/// @dev Four words of sequences, so that random calls often repeat one and often cross from word to word.
uint256 constant WORDS = 4;

/// @dev Calls the vault at random, beside a plain model of what it should do.
contract Model {
    SettlementVault private immutable vault;
    uint256[WORDS] public words;
    uint256 public paid;
    uint256 public withdrawn;
    uint256 public ceiling;
    uint256 public limit = type(uint96).max;
    /// @dev By UTC day: what was paid, and the highest limit that was in force.
    mapping(uint256 day => uint256) public paidOn;
    mapping(uint256 day => uint256) public highestLimitOn;
    uint256 public time = block.timestamp;
    bool private paused;
    bool private listed = true;

    constructor(SettlementVault vault_) {
        vault = vault_;
        highestLimitOn[today()] = limit;
    }

    function settle(uint256 seed, uint8 size, uint64 amount) external {
        bytes32[] memory payments = new bytes32[](size % 12);
        uint256[WORDS] memory wordsAfter = words;
        uint256 ceilingAfter = ceiling;
        bool shouldSucceed = listed && !paused && payments.length * amount <= left();
        for (uint256 i; i < payments.length; ++i) {
            uint48 sequence = uint48(uint256(keccak256(abi.encode(seed, i))) % (WORDS * 256));
            payments[i] = payment("transfer", sequence, amount);
            uint256 bit = 2 ** uint256(sequence % 256);
            if (wordsAfter[sequence / 256] & bit != 0) shouldSucceed = false;
            wordsAfter[sequence / 256] |= bit;
            if (sequence >= ceilingAfter) ceilingAfter = sequence + 1;
        }

        vm.prank(OPERATOR);
        (bool succeeded,) = address(vault).call(abi.encodeCall(vault.settle, (PARTNER, payments)));
        vm.assertEq(succeeded, shouldSucceed);
        if (!succeeded) return;
        words = wordsAfter;
        ceiling = ceilingAfter;
        paid += payments.length * amount;
        paidOn[today()] += payments.length * amount;
    }

    /// @dev What a stolen key would try, with a payment of nothing that no limit stops.
    function forge(uint48 sequence) external {
        if (sequence < ceiling + (1 << 24)) sequence = uint48(ceiling + (1 << 24));
        vm.prank(OPERATOR);
        (bool succeeded,) = address(vault).call(abi.encodeCall(vault.settle, (PARTNER, one(sequence, 0))));
        vm.assertEq(succeeded, false);
    }

    /// @dev About as much as a few calls pay, so that it is often met.
    function setLimit(uint64 amount, uint8 times) external {
        limit = uint256(amount) * (times % 32);
        vm.prank(OWNER);
        vault.setDailyLimit(uint96(limit));
        if (limit > highestLimitOn[today()]) highestLimitOn[today()] = limit;
    }

    function passTime(uint16 seconds_) external {
        time += seconds_;
        vm.warp(time);
        if (limit > highestLimitOn[today()]) highestLimitOn[today()] = limit;
    }

    function today() public view returns (uint256) {
        return time / 86_400;
    }

    function left() public view returns (uint256) {
        return paidOn[today()] > limit ? 0 : limit - paidOn[today()];
    }

    /// @dev Mostly leaves the vault able to settle.
    function administer(uint8 pauseRoll, uint8 listRoll, uint64 amount) external {
        vm.startPrank(OWNER);
        if (paused) vault.unpause();
        paused = pauseRoll % 5 == 2;
        if (paused) vault.pause();
        listed = listRoll % 5 != 2;
        vault.setPartner(PARTNER, listed);
        vault.withdraw(OWNER, amount);
        withdrawn += amount;
        vm.stopPrank();
    }
}

contract InvariantsTest is VaultFixture {
    Model private model;

    function setUp() public override {
        super.setUp();
        model = new Model(vault);
    }

    function targetContracts() public view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(model);
    }

    function invariant_UsdcLeavesOnlyBySettlementOrWithdrawal() public view {
        vm.assertEq(usdc.balanceOf(PARTNER), model.paid());
        vm.assertEq(usdc.balanceOf(OWNER), model.withdrawn());
        vm.assertEq(usdc.balanceOf(address(vault)), FUNDS - model.paid() - model.withdrawn());
    }

    function invariant_NoDayPaysMoreThanItsLimit() public view {
        vm.assertEq(model.paidOn(model.today()) <= model.highestLimitOn(model.today()), true);
        vm.assertEq(vault.leftToday(), model.left());
    }

    function invariant_TheVaultRemembersExactlyWhatItPaid() public view {
        for (uint256 i; i < WORDS; ++i) {
            vm.assertEq(vault.settledWord(i), model.words(i));
        }
        vm.assertEq(vault.sequenceCeiling(), model.ceiling());
    }
}
